import os


def order(names):
    return sorted(names, key=lambda name: os.path.basename(name))
