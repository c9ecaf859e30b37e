name: linkerd-python
description: A highly available Linkerd, in Python
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: venv
