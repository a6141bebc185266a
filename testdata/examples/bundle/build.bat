@echo off
rem Builds the installer for Windows. Usage: build.bat CHANNEL OUTPUT
rem CHANNEL is a folder that holds clresolve's conda package. OUTPUT is a new folder.
setlocal
set "CHANNEL=%~f1"
xcopy /e /i /q "%~dp0." "%~2"
if errorlevel 1 exit /b 1
cd /d "%~2"

rem The plugin and its manifest.
python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir index .\plugin
if errorlevel 1 exit /b 1
clresolve init index\napari_blur-1.0.0-py3-none-any.whl -o index\napari-blur.yaml
if errorlevel 1 exit /b 1

rem A CPU driver and a loader, for machines that have no other.
micromamba create --quiet --yes --prefix .\pocl-env -c conda-forge pocl-cpu khronos-opencl-icd-loader
if errorlevel 1 exit /b 1
micromamba list --prefix .\pocl-env --explicit --sha256 >pocl.txt
micromamba env remove --quiet --yes --prefix .\pocl-env
clresolve init --runtime pocl.txt -o index\pocl.yaml
if errorlevel 1 exit /b 1

rem Both of them in one file.
clresolve resolve napari-blur --index index --with-runtime -o clresolve.lock
if errorlevel 1 exit /b 1
clresolve mirror --lock clresolve.lock -o mirror.zip
if errorlevel 1 exit /b 1

rem The shortcut, and then the installer.
rattler-build build --quiet --recipe menu --output-dir "%CHANNEL%"
if errorlevel 1 exit /b 1
set "LOCAL_CHANNEL=file:///%CHANNEL:\=/%"
constructor --cache-dir "%CD%\cache" --output-dir . .
