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
          - cli/01_arguments.ipynb
      - section: "Tables: the paper's operator"
        contents:
          - auto: categorical/classic/*.ipynb
      - section: "Tables: Davis–Kahan stability"
        contents:
          - auto: categorical/stability/*.ipynb
      - section: "Tables: the default classifier"
        contents:
          - auto: categorical/adaptive/*.ipynb
      - section: "Directions: the Kuramoto model"
        contents:
          - auto: sphere/kuramoto/*.ipynb
      - section: "Directions: the default clustering"
        contents:
          - auto: sphere/clustering/*.ipynb
      - section: Segments of a table
        contents:
          - auto: sphere/segments/*.ipynb
      - section: The papers reproduced
        contents:
          - auto: papers/*.ipynb
      - benchmarks.ipynb
      - alternatives.ipynb
      - section: Labs
        contents:
          - auto: explore/widgets/*.ipynb
      - section: Plots
        contents:
          - auto: explore/plots/*.ipynb
      - section: Internals
        contents:
          - section: Columns
            contents:
              - auto: schema/*.ipynb
          - section: Fitting a table
            contents:
              - auto: categorical/*.ipynb
          - section: Vectors
            contents:
              - auto: sphere/*.ipynb
          - section: Files and saved models
            contents:
              - auto: files/*.ipynb
              - auto: output/*.ipynb
              - auto: saving/*.ipynb
              - auto: saving/migrations/*.ipynb
          - section: Jobs
            contents:
              - auto: jobs/*.ipynb
              - cli/02_commands.ipynb
          - datasets.ipynb
          - runtime.ipynb
      - glossary.ipynb
      - reference.ipynb
      - contributing.ipynb
      - changelog.md
