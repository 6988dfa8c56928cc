from conjecture.cli import main

main()
