"""Files as records, for folders and pushes alike.

`pool` hands a file to a `worker` process, where `parsing` calls a reader of `prose` or `sheets`. `shelf` turns the
result into changes.
"""
