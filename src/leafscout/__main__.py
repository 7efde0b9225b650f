from leafscout.cli import program

program()
