# Prints each disk's number and ids as JSON. It never brings a disk online or writes to one.
param([switch]$Rescan)
$ErrorActionPreference = 'Stop'

if ($Rescan) {
    Update-HostStorageCache
}

# On a cluster node Get-Disk may list disks without a local number, so the drives are asked as well.
$seen = @(
    Get-Disk | Where-Object { $null -ne $_.Number } |
        ForEach-Object { @{ number = $_.Number; ids = @($_.UniqueId, $_.SerialNumber) } }
    Get-CimInstance -ClassName Win32_DiskDrive |
        ForEach-Object { @{ number = $_.Index; ids = @($_.SerialNumber) } }
)
ConvertTo-Json -InputObject $seen -Depth 3 -Compress
