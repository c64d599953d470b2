// Lists Tizen's API as the given assemblies see it, a row for each type or member: all that a
// stand-in declares, or all that another assembly refers to.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using ApiListing;

// The first token of each metadata table, less one.
const int TypeReferences = 0x01000000;
const int MemberReferences = 0x0A000000;

foreach (Assembly assembly in args.Select(Assembly.LoadFrom))
{
    bool isStandIn = IsTizen(assembly.GetName());
    foreach (AssemblyName name in (isStandIn ? [assembly.GetName()] : assembly.GetReferencedAssemblies()).Where(IsTizen))
    {
        Console.WriteLine(name.FullName);
    }

    IEnumerable<MemberInfo> members = isStandIn ? assembly.GetExportedTypes().SelectMany(Declared) : Referenced(assembly.ManifestModule);
    foreach (MemberInfo member in members.Where(member => IsTizen(member.Module.Assembly.GetName())))
    {
        if (Rows.Of(member) is string row)
        {
            Console.WriteLine(row);
        }
    }
}

static bool IsTizen(AssemblyName assembly) => assembly.Name.Split('.')[0] == "Tizen";

static IEnumerable<MemberInfo> Declared(Type type) =>
    type.GetMembers(Rows.AllDeclared).Where(member => member is not Type).Prepend(type);

static IEnumerable<MemberInfo> Referenced(Module module) => Table(module, TypeReferences).Concat(Table(module, MemberReferences));

static IEnumerable<MemberInfo> Table(Module module, int table)
{
    // A reference inside a generic type or method resolves only with arguments for it.
    Type[] anyArguments = [.. Enumerable.Repeat(typeof(int), 4)];
    for (int token = table + 1; ; token++)
    {
        MemberInfo member;
        try
        {
            member = module.ResolveMember(token, anyArguments, anyArguments);
        }
        catch (ArgumentOutOfRangeException)
        {
            yield break;
        }
        catch (TypeLoadException) when (table == MemberReferences)
        {
            // The arguments broke a generic type's constraint. The double has no type with one.
            continue;
        }

        yield return member;
    }
}
