project:
  type: website
  render: ["**/*.ipynb", changelog.md]

format:
  html:
    theme: [cosmo, site.scss]
    toc: true
    highlight-style: github
    html-math-method: mathml  # needs no script, so formulas show offline
    grid:
      sidebar-width: 290px
      body-width: 880px
      margin-width: 220px

website:
  title: catsphere
  page-navigation: true
  search: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - text: Start here
        href: index.ipynb
      - section: Tutorials
        contents:
          - auto: tutorials/*.ipynb
          - 09_cli.ipynb
      - section: "Theory: tables"
        contents:
          - auto: categorical/*.ipynb
      - section: "Theory: directions"
        contents:
          - auto: sphere/*.ipynb
      - section: The papers reproduced
        contents:
          - auto: papers/*.ipynb
      - benchmarks.ipynb
      - alternatives.ipynb
      - section: Plots and widgets
        contents:
          - auto: explore/*.ipynb
      - section: Files, models and helpers
        contents:
          - 04_files.ipynb
          - 03_cells.ipynb
          - 05_output.ipynb
          - 06_saving.ipynb
          - 07_jobs.ipynb
          - 08_commands.ipynb
          - 02_datasets.ipynb
          - 01_runtime.ipynb
      - reference.ipynb
      - contributing.ipynb
      - changelog.md
