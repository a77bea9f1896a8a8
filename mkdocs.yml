# `make docs` copies the pages to docs_dir and builds them.
site_name: kohonet
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false  # so that it opens from the disk

theme:
  name: readthedocs
  highlightjs: false  # it would come from another site

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            force_inspection: true  # several docstrings are completed on import
            inherited_members: true
            filters: ["!^_", "!_$", "!^set_.*_request$", "!^get_metadata_routing$"]
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3

nav:
  - README.md
  - docs/getting-started.md
  - Files and commands:
      - docs/command-line.md
      - docs/files.md
      - docs/formats.md
      - docs/cytometry.md
      - docs/well-logs.md
  - Predicting:
      - docs/classifier.md
      - docs/regressor.md
      - docs/explaining.md
      - docs/report.md
      - docs/large-tables.md
      - docs/gpu.md
      - docs/export.md
  - Finding groups:
      - docs/regions.md
      - docs/maps.md
      - docs/reading-a-map.md
      - docs/from-minisom.md
  - Other networks:
      - docs/networks.md
      - docs/perceptrons.md
      - docs/comparing.md
      - docs/paper.md
  - Figures:
      - docs/accuracy.md
      - docs/speed.md
  - Reference:
      - docs/api.md
      - docs/reference.md
      - docs/model-file.md
      - CHANGELOG.md
  - Changing the code:
      - CONTRIBUTING.md
      - docs/architecture.md
