from augment.cli.main import main

main()
