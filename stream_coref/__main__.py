from stream_coref.cli import main

main()
