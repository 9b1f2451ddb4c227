def format_code(source):
    return source
