import ast
from pathlib import Path

from svmtoolbox import __version__ as release  # noqa: F401

project = "svmtoolbox"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = napoleon_use_param = False
default_role = "code"
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = False
html_static_path, html_css_files = ["gallery.css"], ["gallery.css"]

GALLERY = """Gallery
=======

Read this page to find a demo to start from. Each picture leads to the script that draws it.

.. container:: gallery
{cards}
.. toctree::
   :hidden:
   :glob:

   demo_*
"""
CARD = """
   .. figure:: ../pictures/{name}.png
      :target: demo_{name}.html

      :doc:`demo_{name}`: {about}
"""
PAGE = """{name}.py
{rule}

.. image:: ../pictures/{name}.png

.. literalinclude:: ../../demos/{name}.py
"""


def write_gallery(folder):
    """A page for each demo, and one that shows them all."""
    cards = []
    folder.mkdir(exist_ok=True)
    for demo in sorted(folder.parents[1].glob("demos/[!_]*.py")):
        about = ast.get_docstring(ast.parse(demo.read_bytes())).split('": ')[-1]
        cards.append(CARD.format(name=demo.stem, about=about.replace("|", r"\|")))
        page = PAGE.format(name=demo.stem, rule="=" * len(demo.name))
        (folder / f"demo_{demo.stem}.rst").write_text(page, encoding="utf-8")
    (folder / "gallery.rst").write_text(GALLERY.format(cards="".join(cards)), encoding="utf-8")


write_gallery(Path(__file__).with_name("generated"))
