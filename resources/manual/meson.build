# Man pages and completion are written from each program's --help, so they cannot drift from it.
documented = {'tidemark-cli': cli}
if with_window
  documented += {'tidemark': window}
endif

foreach name, program : meson.can_run_host_binaries() ? documented : {}
  custom_target(name + '-manual',
    output: [name + '.1', name, '_' + name],
    command: [find_program('from-help.py'), program, meson.project_version(), '@OUTPUT@'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      get_option('datadir') / 'bash-completion/completions',
      get_option('datadir') / (get_option('prefix') == '/usr' ? 'zsh/vendor-completions' : 'zsh/site-functions'),
    ],
  )
endforeach
