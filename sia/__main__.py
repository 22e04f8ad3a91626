from sia.cli.entry import run

run()
