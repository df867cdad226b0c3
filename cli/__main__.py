from edgebear.cli.main import main

main()
