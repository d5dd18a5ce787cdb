project = "svmtoolbox"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False
default_role = "code"
exclude_patterns = ["_build"]
html_theme_options = {"page_width": "1200px"}
