"""Fitting templates to terms, and ranking the fitted formulas by calibrated confidence.

`template_fitter` fills a template's holes, using `linear`. It yields `Fit`s.
`candidates` checks and ranks the fits of every proposer, using `confidence` and `support`.
"""
