from kohonet.cli import main

main()
