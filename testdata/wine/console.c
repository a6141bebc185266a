/* Plays the user at a console of its own, and ends with the program's exit code.
 *   console interrupt FILE COMMAND   presses Ctrl-C once FILE exists
 *   console click TEXT COMMAND       leaves the program alone on its console, prints the screen once it shows TEXT, and presses Enter
 * Under the name python.exe it stands in for pip, which undoes its work on Ctrl-C. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static void touch(const char *path) { fclose(fopen(path, "w")); }

static BOOL WINAPI undo(DWORD event) {
    Sleep(500);
    if (event == CTRL_C_EVENT) touch("C:\\tool-undone");
    ExitProcess(1);
}

static HANDLE device(const char *name) {
    return CreateFileA(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
}

/* The program must have looked at its console before anyone joins it, so the first look comes late. */
static int shows(DWORD pid, const char *text) {
    static char screen[1 << 16];
    CONSOLE_SCREEN_BUFFER_INFO info = {0};
    DWORD count = 0;
    Sleep(3000);
    FreeConsole(), AttachConsole(pid);
    HANDLE output = device("CONOUT$");
    GetConsoleScreenBufferInfo(output, &info);
    ReadConsoleOutputCharacterA(output, screen, info.dwSize.X * (info.dwCursorPosition.Y + 1), (COORD){0, 0}, &count);
    CloseHandle(output);
    if (strstr(screen, text)) return puts(screen), 1;
    return FreeConsole(), 0;
}

int main(int count, char **args) {
    if (strstr(args[0], "python")) {
        SetConsoleCtrlHandler(undo, TRUE);
        touch("C:\\tool-started");
        Sleep(INFINITE);
    }
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    DWORD code;
    if (count != 4 || !CreateProcessA(NULL, args[3], NULL, NULL, FALSE, CREATE_NO_WINDOW, NULL, NULL, &start, &child)) return 99;
    int clicks = !strcmp(args[1], "click");
    while (clicks ? !shows(child.dwProcessId, args[2]) : GetFileAttributesA(args[2]) == INVALID_FILE_ATTRIBUTES)
        if (WaitForSingleObject(child.hProcess, 100) == WAIT_OBJECT_0) return 98;
    if (clicks) {
        INPUT_RECORD enter = {KEY_EVENT, {{TRUE, 1, VK_RETURN, 0, {'\r'}, 0}}};
        WriteConsoleInputA(device("CONIN$"), &enter, 1, &code);
    } else {
        FreeConsole(), AttachConsole(child.dwProcessId), SetConsoleCtrlHandler(NULL, TRUE);
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    }
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return code;
}
