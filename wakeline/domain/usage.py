USAGE = "_usage"
