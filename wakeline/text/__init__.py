"""How values become text, terms and vectors, and the clients of the models that read them.

`rendering`, `passages` and `chunking` make the text, `analysis` its terms, and `embedding` its vectors.
`cross_encoder` and `chat` are the optional models.
"""
