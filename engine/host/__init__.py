"""The code that runs beside an environment, in the user's Python or in gymdeck's own.

It has to work on Python 3.8, and may import only the standard library, NumPy, `gymdeck.engine.errors` and this
package. `start.py` is the script that becomes a host.
"""
