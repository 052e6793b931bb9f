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
      - section: "Part I. Density matrices"
        contents:
          - text: "1. From counts to a map"
            href: density/01_operator.ipynb
          - text: "2. Classifying on the map"
            href: density/02_kde.ipynb
          - text: "3. How far a map can turn"
            href: density/04_davis_kahan.ipynb
          - text: "4. The first paper, reproduced"
            href: papers/01_density_matrices.ipynb
          - text: "Lab: the operator"
            href: explore/widgets/02_operator_lab.ipynb
          - text: "Lab: stability"
            href: explore/widgets/03_stability_lab.ipynb
      - section: "Part II. Synchronization"
        contents:
          - text: "5. Oscillators on the sphere"
            href: kuramoto/01_dynamics.ipynb
          - text: "6. From a flow to clusters"
            href: kuramoto/02_linking.ipynb
          - text: "7. What global coupling cannot do"
            href: kuramoto/03_mobius.ipynb
          - text: "8. The second paper, reproduced"
            href: papers/02_synchronization.ipynb
          - text: "Lab: synchronization"
            href: explore/widgets/04_synchronization_lab.ipynb
      - section: "Part III. Our defaults"
        contents:
          - text: "9. Varying the papers"
            href: chapters/01_variations.ipynb
          - text: "10. From the paper to the default"
            href: chapters/02_steps.ipynb
          - text: "11. The default classifier"
            href: classifier/adaptive/00_overview.ipynb
          - text: "12. The default clustering"
            href: sphere/clustering/00_overview.ipynb
      - section: "Tutorials"
        contents:
          - text: "A survey"
            href: tutorials/01_survey.ipynb
          - text: "Wind directions"
            href: tutorials/02_wind.ipynb
          - text: "Topics of texts"
            href: tutorials/03_text.ipynb
          - text: "Segments of a table"
            href: tutorials/04_segments.ipynb
          - text: "A risk model, to SQL"
            href: tutorials/05_risk.ipynb
          - text: "Lab: your data"
            href: explore/widgets/06_your_data.ipynb
      - section: "Reference"
        contents:
          - text: "Functions and classes"
            href: reference.ipynb
          - text: "The command line"
            href: cli/01_arguments.ipynb
          - text: "Reading files"
            href: files/01_reading.ipynb
          - text: "Save and load a model"
            href: saving/01_format.ipynb
          - text: "Scorecards and reasons"
            href: jobs/08_scorecard.ipynb
          - text: "The stability certificate"
            href: classifier/stability/04_certificate.ipynb
          - text: "Benchmarks"
            href: benchmarks.ipynb
          - text: "When to use something else"
            href: alternatives.ipynb
          - text: "Glossary"
            href: glossary.ipynb
          - text: "All the source"
            href: source.ipynb
          - text: "Contributing"
            href: contributing.ipynb
          - text: "Changelog"
            href: changelog.md
