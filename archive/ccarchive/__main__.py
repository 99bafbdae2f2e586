from ccarchive.cli import main

main()
