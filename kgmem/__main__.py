from kgmem.interfaces.cli import main

main()
