// Starts an unpacked package as Tizen's launcher does, with the test double as the platform.
using System;
using System.IO;
using System.Reflection;

if (args.Length != 2)
{
    Console.Error.WriteLine("usage: dotnet TizenLauncher.dll PACKAGE_ROOT DATA_FOLDER");
    return 2;
}

string root = Path.GetFullPath(args[0]);
AppDomain.CurrentDomain.SetData("Tizen.PackageRoot", root);
AppDomain.CurrentDomain.SetData("Tizen.DataFolder", Directory.CreateDirectory(args[1]).FullName);
Assembly app = Assembly.LoadFrom(Path.Combine(root, "bin", "TizenGCTest.dll"));
app.EntryPoint.Invoke(null, [Array.Empty<string>()]);
return 0;
