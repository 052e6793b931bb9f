"""Pass the requirements, extras and scripts in settings.ini on to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

# DEFAULT is read as an ordinary section, so that its keys do not leak into the lists of extras.
settings = ConfigParser(default_section="", delimiters=["="])
settings.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
package, features, tools = (
    {key: value.split() for key, value in settings[section].items()}
    for section in ("DEFAULT", "features", "tools")
)
everything = sorted({name for names in features.values() for name in names})

setup(
    keywords=package["keywords"],
    install_requires=package["requirements"],
    extras_require={**features, **tools, "all": everything},
    entry_points={
        "console_scripts": package["console_scripts"],
        "nbdev": ["catsphere=catsphere._modidx:d"],
    },
)
