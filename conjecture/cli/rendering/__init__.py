"""Text output for each subject's results. A command imports only the module that it needs."""
