# pipeline run recipes/handlers/slugs.yml --input 'titles=["Crème brûlée, twice!"]'
name: Slugs
handlers:
  slug: ./slug.js
inputs:
  - { name: titles, default: ["Hello, World!", "Crème brûlée"] }
tasks:
  - name: slugs
    each: ${titles}
    iteratee: { type: slug, text: "${item}", separator: "-" }
outputs:
  slugs: ${slugs}
