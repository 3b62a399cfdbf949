def consolidate(*_):
    raise NotImplementedError
