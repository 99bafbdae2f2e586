"""Runs a module as if a virus scanner had every file open at the first try to change it.

Usage: scanner.py LOG MODULE ARGUMENT...  Each try that Windows really refused is a line in LOG.
"""

import os
import runpy
import sys


def scanned(function, log):
    refused = set()

    def change(*paths, **options):
        if paths in refused or not os.path.isfile(paths[-1]):
            refused.discard(paths)
            return function(*paths, **options)
        with open(paths[-1], "rb"):
            try:
                return function(*paths, **options)
            except PermissionError:
                refused.add(paths)
                with open(log, "a", encoding="utf-8") as file:
                    print(paths[-1], file=file)
                raise

    return change


if __name__ == "__main__":
    log, module = sys.argv.pop(1), sys.argv.pop(1)
    for name in ("replace", "unlink"):
        setattr(os, name, scanned(getattr(os, name), log))
    runpy.run_module(module, run_name="__main__")
