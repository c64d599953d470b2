// Starts an unpacked package as Tizen's launcher does, with the test double as the platform.
using System;
using System.IO;
using System.Reflection;
using System.Text.RegularExpressions;

if (args.Length != 2)
{
    Console.Error.WriteLine("usage: dotnet TizenLauncher.dll PACKAGE_ROOT DATA_FOLDER");
    return 2;
}

string root = Path.GetFullPath(args[0]);
AppDomain.CurrentDomain.SetData("Tizen.PackageRoot", root);
AppDomain.CurrentDomain.SetData("Tizen.DataFolder", Directory.CreateDirectory(args[1]).FullName);
string manifest = Path.Combine(root, "tizen-manifest.xml");

// On .NET Core 3.1 the XML reader needs OpenSSL 1, which a current machine lacks.
string exec = File.Exists(manifest)
    ? Regex.Match(File.ReadAllText(manifest), "<ui-application[^>]* exec=\"([^\"]*)").Groups[1].Value
    : "TizenGCTest.dll";
MethodInfo main = Assembly.LoadFrom(Path.Combine(root, "bin", exec)).EntryPoint;
return main.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [Array.Empty<string>()], null) is int status ? status : 0;
