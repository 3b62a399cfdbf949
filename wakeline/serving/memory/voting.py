def feedback(*_):
    raise NotImplementedError
