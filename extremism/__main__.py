from extremism.cli import main

main(prog_name="extremism")
