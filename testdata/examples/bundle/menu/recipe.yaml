# constructor makes shortcuts from the Menu files of conda packages, so the shortcut needs a package of its own.
package:
  name: blur-viewer-menu
  version: 1.0.0

source:
  path: .

build:
  noarch: generic
  script:
    - if: win
      then:
        - mkdir "%PREFIX%\Menu"
        - copy blur-viewer-menu.json "%PREFIX%\Menu"
      else:
        - mkdir -p "$PREFIX/Menu"
        - cp blur-viewer-menu.json "$PREFIX/Menu/"
