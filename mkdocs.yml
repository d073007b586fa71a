# `make site` copies the pages, and the files that they link to, into docs_dir.
site_name: dualicl
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false # the pages' <img> tags then keep their paths
exclude_docs: __pycache__
theme: {name: readthedocs, highlightjs: false}
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
