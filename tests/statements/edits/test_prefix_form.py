from conjecture.statements.edits.prefix_form import decode_terms, encode_term


def test_decoding_inverts_encoding(starter):
    for fact in list(starter.library.theorems())[::10]:
        assert decode_terms(encode_term(fact.formula)) == [fact.formula]
