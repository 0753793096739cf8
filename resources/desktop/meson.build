app_id = 'io.github.tidemark.Tidemark'
datadir = get_option('datadir')

# The whole path, since a desktop's PATH may not reach the prefix.
configure_file(input: app_id + '.desktop.in', output: app_id + '.desktop',
  configuration: {'TIDEMARK': '"@0@"'.format(get_option('prefix') / get_option('bindir') / 'tidemark')},
  install_dir: datadir / 'applications')
install_data(app_id + '.metainfo.xml', install_dir: datadir / 'metainfo')
install_data(app_id + '.xml', install_dir: datadir / 'mime/packages')
install_data('../icons/scalable/apps' / app_id + '.svg',
  install_dir: datadir / 'icons/hicolor/scalable/apps')

# A machine without one of these tools has no cache of that kind to refresh.
import('gnome').post_install(
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
  gtk_update_icon_cache: find_program('gtk4-update-icon-cache', required: false).found(),
)
