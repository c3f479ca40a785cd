system: 1s
capacity: 0
link: []
links: {}
