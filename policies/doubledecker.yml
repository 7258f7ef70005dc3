about: "The host caches evicted file pages in memory and on SSD, split by weight (Prashanth). Needs doubledecker-6.12."
mechanism: doubledecker
