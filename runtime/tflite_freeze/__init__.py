"""PyInstaller's hooks. It finds them through an entry point, and no program imports them."""

import os


def hook_folders() -> list[str]:
    return [os.path.dirname(__file__)]
