from parsewatch._cli.main import main

main(prog_name="parsewatch")
