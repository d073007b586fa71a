from dualicl.cli.main import main

main()
