"""What is particular to a family of tasks, one module for each. `family.py` has the hooks, and `catalog.py` the list.

Every command and every host imports the modules in this folder. So they keep to Python 3.8, and import anything
beyond the standard library only within the hook that needs it. Larger code of that kind is in `built_in/`.
"""
