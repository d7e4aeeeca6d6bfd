from gymdeck.cli import main

main()
