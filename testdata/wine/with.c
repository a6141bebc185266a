/* Runs the rest of its command line with each variable SET_NAME as NAME. Wine would overwrite PATH, TEMP and the like. */
#include <wchar.h>
#include <windows.h>

int main(void) {
    for (WCHAR *entry = GetEnvironmentStringsW(); *entry; entry += wcslen(entry) + 1)
        if (!wcsncmp(entry, L"SET_", 4)) _wputenv(entry + 4);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION started;
    DWORD code = 127;
    if (CreateProcessW(NULL, wcschr(GetCommandLineW(), ' ') + 1, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started))
        WaitForSingleObject(started.hProcess, INFINITE), GetExitCodeProcess(started.hProcess, &code);
    return code;
}
