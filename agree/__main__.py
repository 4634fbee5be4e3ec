from agree.cli import main

main()
