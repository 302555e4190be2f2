version: "2017-09-20"
pipeline:
  - id: verify
    type: script
    commands:
      - desc: Run the static checks
        cmd: make check
      - desc: Run the tests
        cmd: make test
  - id: build
    type: script
    commands:
      - desc: Build the commands
        cmd: make build
      - desc: Build the image
        cmd: make image
