/* bcryptprimitives.dll for Wine 8, which lacks the one function of it that Go's runtime needs.
 *
 * Wine also calls every process an administrator's. With ORDINARY_USER set, one that loads this is told otherwise.
 */
#include <string.h>
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG size);

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) { return SystemFunction036(buffer, size); }

static LONG(NTAPI *query)(HANDLE, TOKEN_INFORMATION_CLASS, void *, ULONG, ULONG *);

static LONG NTAPI query_as_user(HANDLE token, TOKEN_INFORMATION_CLASS what, void *answer, ULONG size, ULONG *used) {
    LONG status = query(token, what, answer, size, used);
    if (!status && what == TokenIntegrityLevel) *GetSidSubAuthority(((TOKEN_MANDATORY_LABEL *)answer)->Label.Sid, 0) = SECURITY_MANDATORY_MEDIUM_RID;
    if (!status && what == TokenElevation) *(DWORD *)answer = 0;
    return status;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH || !GetEnvironmentVariableA("ORDINARY_USER", NULL, 0)) return TRUE;
    query = (void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "NtQueryInformationToken");
    char *base = (char *)GetModuleHandleA("kernelbase.dll");
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD before;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (void *)(base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress); from->Name; from++)
        for (void **address = (void *)(base + from->FirstThunk); *address; address++)
            if (*address == (void *)query && VirtualProtect(address, sizeof *address, PAGE_READWRITE, &before)) *address = query_as_user;
    return TRUE;
}
