/* On Windows, a driver with no platform that is first in OCL_ICD_FILENAMES. It edits the imports of the loader that
 * opens it, and so sees each driver after it. CLRESOLVE_SHOW, if set, is ORDINAL[,BUS];LIBRARY, or anything else for
 * none. CLRESOLVE_HIDE lists the drivers that must not even be opened. */
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "native.h"

/* The two variables, as they were when the first loader started. Either may be NULL. */
static WCHAR *shown, *hidden;

uint64_t this_thread(void) { return GetCurrentThreadId(); }

int make_writable(void *address, size_t size) {
    MEMORY_BASIC_INFORMATION page;
    DWORD before, code = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    return VirtualQuery(address, &page, sizeof page) && VirtualProtect(address, size, page.Protect & code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before);
}

static HMODULE module_at(const void *address, DWORD flags) {
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, address, &module);
    return module;
}

static void narrow(char to[static PATH], const WCHAR *from) { WideCharToMultiByte(CP_UTF8, 0, from, -1, to, PATH - 1, NULL, NULL); }

static void name_module(char to[static PATH], HMODULE module) {
    WCHAR path[PATH] = {0};
    if (module) GetModuleFileNameW(module, path, PATH - 1);
    narrow(to, path);
}

/* It sees faults that the program goes on to handle too, so each replaces the last. */
static LONG CALLBACK on_fault(EXCEPTION_POINTERS *fault) {
    DWORD code = fault->ExceptionRecord->ExceptionCode, error = GetLastError();
    if (code >> 28 == 0xC && code != EXCEPTION_STACK_OVERFLOW) {
        record->fault = code, record->fault_thread = this_thread(), record->called_null = !fault->ExceptionRecord->ExceptionAddress;
        name_module(record->fault_module, module_at(fault->ExceptionRecord->ExceptionAddress, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT));
    }
    SetLastError(error); /* A Java or .NET program may go on to read it. */
    return EXCEPTION_CONTINUE_SEARCH;
}

static void open_record(void) {
    WCHAR path[PATH];
    DWORD length = GetEnvironmentVariableW(L"CLRESOLVE_RECORDS", path, PATH - 8);
    if (record || !length || length >= PATH - 8) return;
    HANDLE file = INVALID_HANDLE_VALUE;
    path[length] = '\\';
    for (int n = 0; file == INVALID_HANDLE_VALUE && n < RECORDS; n++) {
        _itow(n, path + length + 1, 10);
        file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, CREATE_NEW, 0, NULL);
    }
    if (file == INVALID_HANDLE_VALUE) return;
    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, sizeof *record, NULL);
    record = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (mapping) CloseHandle(mapping);
    CloseHandle(file);
    if (!record) return;
    record->pid = GetCurrentProcessId(), record->size = sizeof *record, record->has_loader = 1;
    name_module(record->program, GetModuleHandleW(NULL));
    if (GetCurrentDirectoryW(PATH, path) < PATH) narrow(record->folder, path);
    WCHAR *variables = GetEnvironmentStringsW(), *end = variables;
    while (*end) end += wcslen(end) + 1;
    WideCharToMultiByte(CP_UTF8, 0, variables, end - variables, record->variables, sizeof record->variables - 2, NULL, NULL);
    FreeEnvironmentStringsW(variables);
    AddVectoredExceptionHandler(0, on_fault);
}

static WCHAR *variable(const WCHAR *name) {
    DWORD size = GetEnvironmentVariableW(name, NULL, 0);
    WCHAR *value = size > 1 ? calloc(size, sizeof *value) : NULL;
    if (value) GetEnvironmentVariableW(name, value, size);
    return value;
}

/* Gives the one name that a library has, however it was spelt. */
static int resolve(WCHAR to[static PATH], const WCHAR *name) {
    DWORD length = SearchPathW(NULL, name, L".dll", PATH, to, NULL);
    if (!length || length >= PATH) return 0;
    HANDLE file = CreateFileW(to, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return 0;
    length = GetFinalPathNameByHandleW(file, to, PATH, VOLUME_NAME_NT);
    CloseHandle(file);
    return length < PATH;
}

static int is_listed(const WCHAR *library, const WCHAR *list) {
    WCHAR wanted[PATH], item[PATH], found[PATH];
    if (!list || !resolve(wanted, library)) return 0;
    for (size_t length; *list; list += length + (list[length] == ';')) {
        if ((length = wcscspn(list, L";")) >= PATH) continue;
        memcpy(item, list, length * sizeof *item), item[length] = 0;
        if (resolve(found, item) && !_wcsicmp(wanted, found)) return 1;
    }
    return 0;
}

static HMODULE WINAPI load_library_ex(const char *name, HANDLE file, DWORD flags) {
    WCHAR wide[PATH];
    if (name && MultiByteToWideChar(CP_ACP, 0, name, -1, wide, PATH) && is_listed(wide, hidden)) return SetLastError(ERROR_MOD_NOT_FOUND), NULL;
    if (record) COPY(record->loading, name);
    HMODULE module = LoadLibraryExA(name, file, flags);
    DWORD error = GetLastError();
    char text[PATH] = "";
    if (record) record->loading[0] = 0;
    if (record && !module) note_failed_open(name, _ultoa(error, text, 10), 1);
    SetLastError(error);
    return module;
}

static HMODULE WINAPI load_library(const char *name) { return load_library_ex(name, NULL, 0); }

static FARPROC WINAPI find_symbol(HMODULE module, const char *name) {
    FARPROC real = GetProcAddress(module, name);
    /* A name may be a small number. */
    if (!real || (word)name < 0x10000 || strcmp(name, EXTENSION_FUNCTION) || module == module_at(&shown, GET_MODULE_HANDLE_EX_FLAG_PIN)) return real;
    if (!shown && !record) return real;
    WCHAR library[PATH] = {0};
    GetModuleFileNameW(module, library, PATH - 1);
    /* This keeps out a driver that was installed after the launch was prepared. */
    if (shown && !is_listed(library, wcschr(shown, ';'))) return SetLastError(ERROR_PROC_NOT_FOUND), NULL;
    char path[PATH] = "", only[PATH] = "";
    narrow(path, library);
    if (shown) narrow(only, shown);
    return adopt(real, path, shown ? only : NULL);
}

static void edit_imports(char *base) {
    static const struct { const char *name; void *wrapper; } edits[] = {
        {"LoadLibraryExA", load_library_ex}, {"LoadLibraryA", load_library}, {"GetProcAddress", find_symbol}};
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (void *)(base + imports); imports && from->OriginalFirstThunk; from++) {
        void **address = (void *)(base + from->FirstThunk);
        for (word *entry = (void *)(base + from->OriginalFirstThunk); *entry; entry++, address++)
            for (size_t n = 0; !IMAGE_SNAP_BY_ORDINAL(*entry) && n < sizeof edits / sizeof *edits; n++)
                if (!strcmp(((IMAGE_IMPORT_BY_NAME *)(base + *entry))->Name, edits[n].name) && make_writable(address, sizeof *address)) *address = edits[n].wrapper;
    }
}

__declspec(dllexport) void *clGetExtensionFunctionAddress(const char *name) {
    HMODULE loader = module_at(__builtin_return_address(0), GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
    /* The loader unloads a driver that has nothing to offer. */
    if (!loader || strcmp(name, "clIcdGetPlatformIDsKHR") || !module_at(&shown, GET_MODULE_HANDLE_EX_FLAG_PIN)) return NULL;
    if (!shown && !hidden) shown = variable(L"CLRESOLVE_SHOW"), hidden = variable(L"CLRESOLVE_HIDE");
    open_record();
    if (record) name_module(record->loader, loader);
    if (record || shown || hidden) edit_imports((char *)loader);
    return NULL;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    (void)self, (void)reserved;
    if (reason == DLL_PROCESS_DETACH && record) record->exit_thread = this_thread();
    return TRUE;
}
