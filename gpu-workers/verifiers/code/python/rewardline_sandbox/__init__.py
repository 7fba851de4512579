"""What runs inside the sandbox. It needs only the standard library of Python 3.9 or later."""
