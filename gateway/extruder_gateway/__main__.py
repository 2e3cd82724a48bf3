from extruder_gateway.cli.app import main

main()
